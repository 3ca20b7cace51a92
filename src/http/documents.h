// documents.h: what the server answers with, made from the monitor's reports.
#pragma once

#include "engine/monitor.h"

void prometheus_write(const JobReports *reports, Buffer *out);
void status_json_write(const JobReports *reports, Buffer *out);
