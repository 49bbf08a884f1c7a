"""What makes a call an operator of PyTorch's."""
