"""The events that a fit takes: data, MC and background."""
