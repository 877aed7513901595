/* The orders that a fleet's server has sent and that have no answer yet. It sends them, collects the answers,
 * and sends again what the broker has lost. Delivery and redelivery are the broker's. Any thread may use it.
 */
#pragma once

#include "server/fleet/broker.h"
#include "server/fleet/order.h"

typedef struct Flights Flights;

/* Called once for each order, from any thread: with its verdict, which it must free, or else its fault. It
 * gets neither when the server stops first. */
typedef void Landing(void *context, Verdict *verdict, const Error *fault);

/* Claims the broker, and starts the threads that collect answers. */
Flights *flights_new(Broker *broker, const Policy *policy, int deadline_seconds, Error *error);
void flights_free(Flights *flights);

/* Takes over the order. */
void flights_send(Flights *flights, Order order, Landing *landing, void *context);

/* Ends the orders that are out, and those that are sent from now on. */
void flights_close(Flights *flights);

/* To be called several times a second, by one thread. */
void flights_mend(Flights *flights);
