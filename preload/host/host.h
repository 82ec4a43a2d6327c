/* What the rest of the library needs of the host hooks. */
#pragma once

/* During start-up, once the settings are read. */
void host_init(void);
/* During a forked child's start-up. */
void host_restart(void);
/* Notes what the hooks cannot see in this process. Between thread_enter and thread_leave. */
void host_note_blind_spots(void);
