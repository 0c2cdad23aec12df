"""Long work as requests, and the worker process that runs them."""
