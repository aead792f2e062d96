#include "store/generated.h"
#include "store/writer.h"

namespace mh {

void write_nothing(Target &target, const WriteStep &step) {
    const Shape &shape = target.table.shape;
    const Row given = shape.new_row();
    const Row row = shape.new_row();
    const GeneratedColumns generated(target.relation, GeneratedColumns::all);
    const Scratch scratch;
    while (const PackedRow *packed = step.next()) {
        if (!step.written)
            continue;
        scratch.use([&] {
            if (step.operation == CMD_UPDATE) {
                const Row &old = target.fetch(packed->handle());
                row.copy(target.table.data_columns, old);
                row.copy(target.table.layout.all_columns(), old);
            }
            step.codec.unpack(*packed, given);
            row.copy(step.assigned, given);
            generated.compute(row);
            step.written(*packed, row);
        });
    }
}

}  // namespace mh
