"""The English parser that ships in the wheel: two small networks run by ONNX Runtime."""
