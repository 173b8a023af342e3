"""The HTTP service: decisions for a backend, and pages for reviewers."""
