"""How a job's command starts its step: in its own process, or in a fork of the step server."""
