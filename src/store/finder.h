// Finds what is stored of a batch of keys, by index, and hands it to their timelines.
#pragma once

#include "store/lookup.h"
#include "versions/timeline.h"

namespace mh {

class Finder {
public:
    // Whether a search is for this key of the batch.
    using Wanted = FunctionRef<bool(size_t key)>;

    Finder(Target &target, const RowCodec &stored_codec);

    // Each row has the key and the order columns. The second is for a further event of the key just added.
    void add_key(const Row &row);
    void add_event(const Row &row);
    size_t keys() const { return found_.size(); }
    bool is_full() const { return is_full_batch(positions_); }

    void find_current(Wanted wanted);
    void find_all(Wanted wanted);
    // These two may find some that tie with the last in part, which spares each key a sort.
    void find_last(Wanted wanted);
    void find_last_deletes(Wanted wanted);
    // The two that splice_events() describes.
    void find_next_to_events();
    void find_from_first_events(bool with_earlier_events);

    bool has_version(size_t key) const { return has_found(key, false); }
    // Returns the rows of the companions, with their run as their place.
    Array<Claim> fill(size_t key, Timeline &timeline) const;
    void clear();

private:
    struct Probe {
        size_t offset;
        size_t key;
    };
    using Seen = FunctionRef<void(size_t probe, const Row &)>;

    void search(Search how, FunctionRef<bool(size_t probe)> wanted, Seen seen = {});
    void search_keys(const Search &how, Wanted wanted, Seen seen = {});
    void search_greatest(Search how, int column, bool may_be_null, Wanted wanted);
    bool has_found(size_t key, bool remembered) const;
    Search nearest(Search how, const char *comparison) const;

    Target &target_;
    const Table &table_;
    const RowCodec &codec_;
    RowCodec position_codec_;
    RowBlock positions_;
    Array<Probe> probes_;
    RowBlock rows_;
    struct Found {
        size_t offset;
        size_t previous;  // of the same key, from 1
    };
    Array<Found> all_found_;
    Array<size_t> found_;  // by key, its last one, from 1
};

}  // namespace mh
