"""Reading TF-PWA's configuration and fitted parameters."""
