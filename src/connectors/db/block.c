#include "connectors/db/block.h"

#include "vector/packed_row.h"

enum { GUESSED_VALUE_BYTES = 8 };

struct DbOpenSection {
    Buffer version;
    Buffer changes;
};

bool db_section_read(ByteReader *block, DbSection *out, Error *err) {
    return byte_reader_sized(block, &out->table_id, err) &&
           byte_reader_sized(block, &out->version, err) &&
           byte_reader_sized(block, &out->changes, err);
}

bool db_section_unpack(Str changes, const Schema *schema, Batch **out, Error *err) {
    CLEANUP(batch_free)
    Batch *batch =
        batch_new(schema, changes.len / (MAX(schema->count, 1) * GUESSED_VALUE_BYTES) + 1);
    ByteReader reader = {changes};
    while (byte_reader_left(&reader) > 0) {
        uint64_t kind;
        TRY(byte_reader_le(&reader, 1, &kind, err));
        if (kind > ROW_DELETE)
            return FAIL(err, "damaged change at offset %zu", reader.offset);
        TRY(row_unpack(&reader, batch, batch_add_row(batch, (RowKind)kind), err));
    }
    *out = batch_retain(batch);
    return true;
}

static void append_table_id(Buffer *out, const TableVersion *table) {
    if (!table)
        return;
    buffer_append_sized(out, table->namespace);
    buffer_append_str(out, table->name);
}

Buffer db_block_of_change(const SchemaChange *change) {
    CLEANUP(buffer_free) Buffer id = {0};
    append_table_id(&id, schema_change_table(change));
    Buffer block = {0};
    buffer_append_sized(&block, buffer_str(&id));
    schema_change_pack(&block, change);
    return block;
}

void db_builder_free(DbBlockBuilder *builder) {
    size_t cursor = 0;
    for (MapEntry *entry;
         builder->sections && (entry = hash_map_next(builder->sections, &cursor));) {
        DbOpenSection *section = entry->value;
        buffer_free(&section->version);
        buffer_free(&section->changes);
    }
    hash_map_free(&builder->sections);
    *builder = (DbBlockBuilder){0};
}

DbOpenSection *db_builder_section(DbBlockBuilder *builder, const TableVersion *table) {
    if (!builder->sections)
        builder->sections = hash_map_new();
    CLEANUP(buffer_free) Buffer id = {0};
    append_table_id(&id, table);
    Str key = {buffer_c_string(&id), id.len};
    bool is_new;
    DbOpenSection *section =
        hash_map_obtain(builder->sections, key, hash_bytes(key), sizeof *section, &is_new)->value;
    if (is_new && table)
        table_version_pack(&section->version, table);
    return section;
}

void db_builder_add(DbBlockBuilder *builder, DbOpenSection *section, RowKind kind,
                    const Batch *batch, size_t row) {
    size_t before = section->changes.len;
    buffer_append_char(&section->changes, (char)kind);
    row_pack(&section->changes, batch, row);
    builder->bytes += section->changes.len - before;
    builder->rows++;
}

Buffer db_builder_take(DbBlockBuilder *builder) {
    Buffer block = {0};
    size_t cursor = 0;
    for (MapEntry *entry; (entry = hash_map_next(builder->sections, &cursor));) {
        const DbOpenSection *section = entry->value;
        buffer_append_sized(&block, map_entry_key(entry));
        buffer_append_sized(&block, buffer_str(&section->version));
        buffer_append_sized(&block, buffer_str(&section->changes));
    }
    db_builder_free(builder);
    return block;
}
