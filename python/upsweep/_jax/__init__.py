"""What makes a call a primitive of JAX's."""
