"""A model's own operators as a workload, whether they came from an ONNX file or a PyTorch module."""
