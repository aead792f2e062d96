#include "base/settings.h"

#include "base/backend.h"

namespace mh::settings {

int find_rows = find_automatically;
bool shortcuts = true;
bool direct_writes = true;
bool explain = false;

void define() {
    static const config_enum_entry ways[] = {{"auto", find_automatically, false},
                                             {"scan", find_by_scan, false},
                                             {"lookup", find_by_lookup, false},
                                             {nullptr, 0, false}};
    DefineCustomEnumVariable("merge_history.find_rows", "How a run finds the stored rows of its keys.", nullptr,
                             &find_rows, find_automatically, ways, PGC_USERSET, 0, nullptr, nullptr, nullptr);
    DefineCustomBoolVariable("merge_history.shortcuts", "Reads and writes below SQL where that is the same as SQL.",
                             nullptr, &shortcuts, true, PGC_USERSET, 0, nullptr, nullptr, nullptr);
    DefineCustomBoolVariable("merge_history.direct_writes",
                             "Writes through the table access method where that is the same as SQL.", nullptr,
                             &direct_writes, true, PGC_USERSET, 0, nullptr, nullptr, nullptr);
    DefineCustomBoolVariable("merge_history.explain", "Reports how each run worked and where its time went.", nullptr,
                             &explain, false, PGC_USERSET, 0, nullptr, nullptr, nullptr);
    MarkGUCPrefixReserved("merge_history");
}

}  // namespace mh::settings
