/* Counters and histograms since the server started, in Prometheus's text format. Any thread may use them. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

typedef struct Metrics Metrics;

Metrics *metrics_new(void);
void metrics_free(Metrics *metrics);

/* `result` is NULL for a fault of the service. */
void metrics_count_result(Metrics *metrics, const json_t *result, double seconds);
void metrics_count_request(Metrics *metrics, const char *route, unsigned status);

void metrics_write(Metrics *metrics, Buffer *out);

/* For figures that are kept elsewhere: the lines that introduce a metric, and one of its values. */
void metrics_write_heading(Buffer *out, const char *name, const char *type, const char *help);
void metrics_write_value(Buffer *out, const char *name, const char *label, const char *label_value,
                         double value);
