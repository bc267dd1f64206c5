"""From tracks and showers to tables of single and double tags."""
