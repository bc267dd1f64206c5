"""From collisions to true particles."""
