#include "params/read.h"
