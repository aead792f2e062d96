// The rule of event time: along a key's events in order, a version lasts until the next one that changes something.
#pragma once

#include "versions/timeline.h"

namespace mh {

// Whether an event can leave a key as it was, or make a version that the table cannot hold.
bool events_can_lack_versions(const Table &table);

// `events` are new and in order; `remembered` are from the companions, with their run as their place.
// If all events are whole and each makes a version, the timeline needs only the version before each new event and,
// unless that outlasts it, the version after it and the deletes on either side. Otherwise it needs everything from the
// version before the first new event on.
void splice_events(Terms &terms, Timeline &timeline, Run &run, std::span<const Claim> events,
                   std::span<const Claim> remembered);

}  // namespace mh
