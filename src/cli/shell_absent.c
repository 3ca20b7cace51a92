// shell.h for a build without libedit. Piped input and -f do not need it.
#include "base/feature.h"
#include "cli/shell.h"

bool shell_adapt(FrontEnd *front_end, Error *err) {
    return feature_refuse("the interactive shell", "shell", err);
}

void shell_run(Session *session, const char *history_path) {
    UNREACHABLE();
}
