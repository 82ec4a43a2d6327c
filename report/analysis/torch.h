/* Tells when PyTorch's memory can be shown only as whole segments. One thread. */
#pragma once

#include "report/model/model.h"

/* Adds a note to each process in which PyTorch took device memory but reported no tensor. */
void torch_add_notes(struct run *run);
