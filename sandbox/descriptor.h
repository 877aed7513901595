/* Handing an open file or socket to the process at the other end of a socket. Each descriptor travels with
 * one byte of its own, between two messages. */
#pragma once

#include "base/error.h"

/* The sender keeps its own copy open. */
bool descriptor_send(int socket, int descriptor, Error *error);

/* Waits for one. Gives -1 when none came. */
int descriptor_receive(int socket, Error *error);
