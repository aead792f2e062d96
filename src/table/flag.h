// A column that says yes or no: a boolean, a number (1/0) or text.
#pragma once

#include "rows/row.h"
#include "table/misfit.h"

namespace mh {

inline bool is_whole_number_type(Oid type) {
    return type == INT2OID || type == INT4OID || type == INT8OID || type == NUMERICOID;
}

class Flag {
public:
    // How text of more than one character spells it. One character is always Y or N.
    enum Spelling { letters, words };

    // With no_column, a flag that the table lacks: it is never set.
    Flag(const Shape &shape, int column, Spelling spelling, const char *argument, const Misfit &misfit);

    bool exists() const { return column_ != no_column; }
    int column() const { return column_; }
    bool is_set(const Row &row) const { return exists() && holds(row, true); }
    // Neither of its two values, nor NULL.
    bool is_odd(const Row &row) const {
        return exists() && !row.nulls[column_] && !holds(row, true) && !holds(row, false);
    }
    void set(const Row &row, bool on) const {
        if (exists())
            row.set(column_, values_[on]);
    }

    // Null if the table lacks it.
    const char *is_set_sql() const { return is_set_sql_; }
    // For messages: 'Y' or 'N'.
    const char *show_values() const { return psprintf("'%s' or '%s'", texts_[1], texts_[0]); }

private:
    bool holds(const Row &row, bool on) const;

    int column_;
    std::array<const char *, 2> texts_{};
    std::array<Datum, 2> values_{};
    FmgrInfo *equals_ = nullptr;
    const char *is_set_sql_ = nullptr;
};

}  // namespace mh
