"""The derivatives and batches of calls, in terms that PyTorch and JAX share."""
