// The extension's configuration parameters.
#pragma once

namespace mh::settings {

enum FindRows { find_automatically, find_by_scan, find_by_lookup };

extern int find_rows;
extern bool shortcuts;
extern bool direct_writes;
extern bool explain;

void define();

}  // namespace mh::settings
