#pragma once

#define BLOOMGATE_VERSION "0.2.0"
