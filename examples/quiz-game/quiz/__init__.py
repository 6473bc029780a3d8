"""A quiz site whose games start and finish by themselves."""
