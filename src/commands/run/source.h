// The caller's source: checked and described first, then read once.
#pragma once

#include "commands/run/arguments.h"
#include "commands/run/json_rows.h"
#include "store/reader.h"

namespace mh {

class Source {
public:
    // Statements that are prepared after this one must be run before read().
    Source(const RunArguments &arguments, const Table &table);

    int width() const { return rule_.source_width; }
    const FormData_pg_attribute &operator[](int position) const { return *TupleDescAttr(descriptor_, position); }
    const char *name(int position) const { return NameStr((*this)[position].attname); }
    bool is_read_by_delete_when(int position) const { return contains(read_by_delete_when_, position); }
    int snapshot_position() const { return rule_.snapshot_position; }
    int delete_position() const { return rule_.marks.of[std::to_underlying(Mark::is_delete)]; }
    // An empty array of rows cannot tell what columns it would have had.
    bool knows_its_columns() const { return !json_ || !json_->empty(); }

    // After the source's columns come a few of ours, whose positions the rule has.
    TupleDesc descriptor() const { return descriptor_; }
    const PackingRule &rule() const { return rule_; }

    Statement &statement() { return statement_; }
    bool read(Packer &packer, bool in_parallel, BlockHandler handle) {
        const bool shared = read_packed(statement_, packer, in_parallel, handle);
        if (json_)
            json_->input().release();
        return shared;
    }

    // In place of read(). After that, it can be read as part of another statement, with the columns c0, c1, ...
    void leave_unread() { statement_.check_only(); }
    Statement select_from(const char *select, const char *condition) const;

private:
    const char *sql_of(const RunArguments &arguments) const;
    void find_snapshot_column(const char *wanted);

    const JsonRows *json_;
    const char *delete_when_;
    const char *sql_;
    std::span<const NullableDatum> params_;
    Statement statement_;
    TupleDesc descriptor_;
    PackingRule rule_;
    Array<int> read_by_delete_when_;
};

}  // namespace mh
