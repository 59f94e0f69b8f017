#include "verify/format.h"
