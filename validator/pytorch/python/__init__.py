"""The PyTorch lane's workers. ../trial.h says how the server conducts them."""
