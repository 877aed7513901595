"""The Python workers. One poses a PyTorch problem, and another runs a response's program.

Neither judges anything. The judge gives them orders, runs the program's own kernels, and compares the
outputs. validator/judge/python/messages.h lists what they say to it.
"""
