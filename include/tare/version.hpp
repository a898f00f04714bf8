#pragma once

// The one place that has the version; the build reads it from here.
#define TARE_VERSION "0.2.0"
