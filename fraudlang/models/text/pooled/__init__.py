"""The default method: dependencies are weighed, pooled into events, and fitted to their labels."""
