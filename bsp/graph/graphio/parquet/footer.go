package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// footer makes one file of parts that are laid end to end. A reader finds everything by the offsets in the last
// footer, so the row groups stay where they are, and the parts' own footers become padding.
func footer(parts []*io.SectionReader) (_ []byte, err error) {
	defer damaged(&err)
	var f joinedFooter
	var start int64
	for rank, part := range parts {
		if err := f.add(part, start); err != nil {
			return nil, fmt.Errorf("the part of task %d: %w", rank, err)
		}
		start += part.Size()
	}
	if f.model == nil {
		return nil, errors.New("the program wrote no Parquet")
	}
	if len(parts) == 1 {
		return nil, nil
	}
	for _, group := range f.groups {
		for i := range group.Columns {
			c := &group.Columns[i]
			if c.ColumnIndexLength > 0 {
				c.ColumnIndexOffset += start
			}
			if c.OffsetIndexLength > 0 {
				c.OffsetIndexOffset += start + int64(len(f.columnIndexes))
			}
		}
	}
	whole := *f.model.Metadata()
	whole.RowGroups, whole.NumRows = f.groups, f.rows
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &whole)
	return slices.Concat(f.columnIndexes, f.offsetIndexes, encoded, binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), []byte("PAR1")), err
}

type joinedFooter struct {
	// model gives the schema: it is the first part with rows, since one without may not have known the types.
	model  *parquet.File
	groups []format.RowGroup
	rows   int64
	// The page indexes are written again after the parts, since readers expect each kind in one piece.
	columnIndexes, offsetIndexes []byte
}

// add takes in the row groups of a part that begins at start.
func (f *joinedFooter) add(part *io.SectionReader, start int64) error {
	if part.Size() == 0 {
		return nil
	}
	file, err := openFile(part, part.Size())
	switch {
	case err != nil:
		return fmt.Errorf("it is not Parquet: %w", err)
	case f.rows == 0 && (f.model == nil || file.NumRows() > 0):
		f.model = file
	}
	if file.NumRows() == 0 {
		return nil
	}
	if !parquet.EqualNodes(file.Schema(), f.model.Schema()) {
		return errors.New("its columns differ from those of the parts before it")
	}
	for _, group := range file.Metadata().RowGroups {
		shift(start, &group.FileOffset)
		for i := range group.Columns {
			c := &group.Columns[i]
			m := &c.MetaData
			shift(start, &c.FileOffset, &m.DataPageOffset, &m.IndexPageOffset, &m.DictionaryPageOffset, &m.BloomFilterOffset)
			if err := f.takeIndexes(c, part, start); err != nil {
				return err
			}
		}
		group.Ordinal = int16(len(f.groups))
		f.groups, f.rows = append(f.groups, group), f.rows+group.NumRows
	}
	return nil
}

// takeIndexes copies a chunk's page indexes, and points it at their places among those of their kind.
func (f *joinedFooter) takeIndexes(c *format.ColumnChunk, part io.ReaderAt, start int64) error {
	encoded, err := io.ReadAll(io.NewSectionReader(part, c.ColumnIndexOffset, int64(c.ColumnIndexLength)))
	if len(encoded) > 0 {
		c.ColumnIndexOffset, f.columnIndexes = int64(len(f.columnIndexes)), append(f.columnIndexes, encoded...)
	}
	if err != nil || c.OffsetIndexLength == 0 {
		return err
	}
	var index format.OffsetIndex
	if encoded, err = io.ReadAll(io.NewSectionReader(part, c.OffsetIndexOffset, int64(c.OffsetIndexLength))); err == nil {
		err = thrift.Unmarshal(new(thrift.CompactProtocol), encoded, &index)
	}
	if err != nil {
		return err
	}
	for i := range index.PageLocations {
		shift(start, &index.PageLocations[i].Offset)
	}
	encoded, err = thrift.Marshal(new(thrift.CompactProtocol), &index)
	c.OffsetIndexOffset, c.OffsetIndexLength = int64(len(f.offsetIndexes)), int32(len(encoded))
	f.offsetIndexes = append(f.offsetIndexes, encoded...)
	return err
}

// shift moves the offsets that are set.
func shift(by int64, offsets ...*int64) {
	for _, offset := range offsets {
		if *offset != 0 {
			*offset += by
		}
	}
}
