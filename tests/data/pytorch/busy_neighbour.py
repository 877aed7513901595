# A preamble that keeps the card at work, for up to 20 s, whenever its worker waits long for an order.
import os
import select


def read_busily(socket, buffers, read=os.readv):
    waiting = select.poll()
    waiting.register(socket, select.POLLIN)
    for waits in range(2000 if torch.cuda.is_initialized() else 0):
        if waiting.poll(10):
            break
        if waits > 3:
            torch._C._cuda_sleep(25_000_000)
    return read(socket, buffers)


os.readv = read_busily
