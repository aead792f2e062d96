#include "commands/run/timeline.h"

#include "commands/run/remembered_deletes.h"

namespace mh {
namespace {

// An event, or a stored version or delete.
struct Point {
    const PackedRow *packed = nullptr;
    Row row;
    bool is_new = false;

    bool is_version() const { return packed && !(packed->marks.has(Mark::is_delete)); }
    Handle handle() const { return packed ? packed->handle() : Handle::none; }
};

class Timeline {
public:
    explicit Timeline(RunState &run)
        : run_(run), table_(run.table), layout_(table_.layout), deletes_(run), ending_(table_.shape.new_row()) {
        previous_.row = table_.shape.new_row();
    }

    void visit(const Point &point) {
        if (previous_.packed && table_.key.compare(previous_.row, point.row) != 0)
            end_key();
        if (previous_.packed && table_.order.compare(previous_.row, point.row) == 0 && repeats_previous(point))
            return;

        const Moment moment = table_.event_moment(point.row);
        const bool alive = previous_.is_version() && known_end_ >= moment;
        const bool expires = point.is_new && !point.is_version() && alive;
        if (previous_.is_new && previous_.is_version()) {
            insert_previous(std::min(known_end_, moment), expires);
        } else if (point.is_new && alive) {
            layout_.set_end(ending_, moment, run_.logged.id);
            run_.changes.set_end(ending_, previous_.handle(), expires ? reported_as(Action::expired) : uint64{silent});
        }

        if (!point.is_new) {
            known_end_ = point.is_version() ? layout_.end_of(point.row) : never;
        } else {
            take_event(point, alive);
            if (known_end_ <= moment)
                known_end_ = never;
        }
        remember(point);
    }

    void finish() {
        end_key();
        deletes_.finish();
    }

private:
    void take_event(const Point &event, bool alive) {
        if (!event.is_version()) {
            run_.count(alive ? Action::expired : Action::unchanged);
            return deletes_.add(event.row, alive);
        }
        insert_flags_ = run_.count(alive ? Action::updated : Action::inserted);
        if (alive && previous_.is_new)
            insert_flags_ |= replaces_previous_insert;
        predecessor_ = alive ? previous_.handle() : Handle::none;
    }

    // For two points at the same position.
    bool repeats_previous(const Point &point) const {
        if (!point.is_new)
            return point.handle() == previous_.handle();
        const auto same = [&](int column) { return table_.content.same(column, point.row, previous_.row); };
        if (point.is_version() != previous_.is_version() ||
            (point.is_version() && !std::ranges::all_of(run_.columns.provided, same)))
            ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
                    errmsg("two different events for a key of table \"%s\" have the same time", table_.name),
                    errdetail("Key %s has both at %s%s.", table_.show_key(point.row),
                              table_.shape.show(table_.order.columns(), point.row),
                              previous_.is_new ? "" : "; one is stored already"),
                    errhint("Order them with a tiebreak_column that differs between them, such as a log position."));
        run_.count(Action::unchanged);
        return true;
    }

    void insert_previous(Moment end, bool expires) {
        const Row &row = previous_.row;
        layout_.set_start(row, table_.event_moment(row), run_.logged.id, 0);
        if (end == never)
            layout_.set_open(row);
        else
            layout_.set_end(row, end, run_.logged.id);
        run_.changes.insert(row, false, predecessor_, insert_flags_ | (expires ? uint64{expires_at_once} : 0));
    }

    void end_key() {
        if (previous_.is_new && previous_.is_version())
            insert_previous(known_end_, false);
        previous_.packed = nullptr;
        previous_.is_new = false;
        known_end_ = never;
    }

    void remember(const Point &point) {
        copy_.clear();
        previous_.packed = &copy_.add(*point.packed);
        previous_.is_new = point.is_new;
        (point.is_new ? run_.source_codec : run_.stored_codec).unpack(*previous_.packed, previous_.row);
    }

    RunState &run_;
    const Table &table_;
    const Layout &layout_;
    RememberedDeletes deletes_;
    Row ending_;

    Point previous_;
    RowBlock copy_;
    // Where the stored version that we are in ends. What ends it may not be among the neighbours.
    Moment known_end_ = never;
    // A new version is inserted once its end is known.
    uint64 insert_flags_ = 0;
    Handle predecessor_ = Handle::none;
};

}  // namespace

void walk_timeline(RunState &run, RowSpool &events, RowSort &neighbours) {
    const Table &table = run.table;
    Point event = {nullptr, table.shape.new_row(), true};
    Point stored = {nullptr, table.shape.new_row(), false};
    const auto advance = [&](Point &point) {
        point.packed = point.is_new ? events.next() : neighbours.next();
        if (point.packed)
            (point.is_new ? run.source_codec : run.stored_codec).unpack(*point.packed, point.row);
    };
    const auto event_is_first = [&] {
        if (!event.packed || !stored.packed)
            return event.packed != nullptr;
        const int by_key = table.key.compare(event.row, stored.row);
        return (by_key != 0 ? by_key : table.order.compare(event.row, stored.row)) < 0;
    };

    Timeline timeline(run);
    const Scratch scratch;
    advance(event);
    advance(stored);
    while (event.packed || stored.packed)
        scratch.use([&] {
            Point &next = event_is_first() ? event : stored;
            timeline.visit(next);
            advance(next);
        });
    timeline.finish();
}

}  // namespace mh
