# A preamble that holds nearly all of the card's free memory for a while.
import time

if torch.cuda.is_initialized():
    hoard = torch.empty(torch.cuda.mem_get_info()[0] - (1 << 30), dtype=torch.uint8, device="cuda")
    time.sleep(4)
    del hoard
    torch.cuda.empty_cache()
