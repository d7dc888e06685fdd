#pragma once

#define VERSION "0.4.0"
