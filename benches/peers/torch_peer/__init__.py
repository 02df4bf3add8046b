"""sceneloom's benchmark workloads, written with PyTorch."""
