"""Models, training and tracing: the only package that imports torch, DGL and PyG."""
