"""From a trained network to ONNX, in int8 where dev allows."""
