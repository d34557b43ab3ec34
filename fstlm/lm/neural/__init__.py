"""A recurrent model and its word embeddings. PyTorch is imported only when it has to run."""
