// A source that only selects columns of one table. Its rows can be fetched again, so a tally can stand in for reading
// them, and only those that it doubts are read.
#pragma once

#include "store/heap/horizon.h"
#include "store/reader.h"

namespace mh {

class TableSource {
public:
    // Null unless the prepared `statement` is such a source, of some size, which `packer` takes as it is.
    // `takes_every_row` tells that each of its rows, unless it is stale, ends up as its key's live row.
    static TableSource *recognize(Target &target, Statement &statement, Packer &packer, bool takes_every_row);

    TableSource(Target &target, Statement &statement, Packer &packer, PlannedStmt *plan, Relation source,
                bool takes_every_row);

    double expected_rows() const { return plan_->planTree->plan_rows; }
    // How many times as large its values out of line make it.
    double toast_factor() const { return toast_factor_; }

    // In place of running the statement: hands on the source rows and the live rows that may differ from their
    // partners, and with `finds_missing` the live rows that have none. Gives the number of unchanged rows that it
    // passed over; or nothing, having handed on nothing, if that would be too few.
    std::optional<int64> compare(bool finds_missing, BlockHandler source_rows, StoredRowHandler stored_rows);

    // For the log, if no row was stale. Empty if nothing can be said.
    Bytes note() const;

private:
    size_t workers_for(Relation source) const;
    int64 read_doubted(Tally &tally, Relation source, BlockHandler handle);

    Target &target_;
    Statement &statement_;
    Packer &packer_;
    PlannedStmt *plan_;
    double toast_factor_;
    Array<int> selected_;  // for each position in the statement's rows, the source's column
    TokenRule rule_;
    const Horizon *horizon_ = nullptr;
};

}  // namespace mh
