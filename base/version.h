#pragma once

#define BLOOMGATE_VERSION "0.1.0"
