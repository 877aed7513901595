/* A compiler that runs out of time, memory or stack dies of a signal, and would do so on every try. Its
 * worker then answers with the limit that it met. Any other crash stays a fault of the service. */
#pragma once

/* For a worker that is about to confine itself. It also limits the CPU time of what the worker starts. */
void exhaustion_watch(int socket, unsigned long long memory_bytes);
