"""Whether a Run is ready. Only here is the machine looked at."""
