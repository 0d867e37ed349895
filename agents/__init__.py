"""Model access, prompts, reusable steps, and the trajectory that an agent leaves."""
