package goprog

// This file folds the tables that follow from others.

// relocSize is that of a relocation: a place, a type and the value to put there.
const relocSize, relocValue = 24, 16

// foldDerived XORs tables with what they should be. It is its own inverse.
func (p *Program) foldDerived() {
	// Go's linker also writes each relocation's value in its place.
	for at := range p.rows(reloc) {
		p.xorWord(at+relocValue, p.Word(p.Target(at, reloc)))
	}
	if p.FuncIndex > 0 {
		p.foldFuncIndex()
	}
}

// foldFuncIndex does the findfunctab. For each 4096 bytes of code it has the index of the first function, and then for
// each 256 bytes how many functions later their first one is.
func (p *Program) foldFuncIndex() {
	const step, steps = 256, 16
	var index, first uint32

	at, end := p.FuncIndex, min(p.Entry(p.funcCount), p.TextEnd)
	for i := uint32(0); p.Text+i*step < end; i++ {
		for index+1 < p.funcCount && p.Entry(index+1) <= p.Text+i*step {
			index++
		}
		if i%steps == 0 {
			first = index
			p.xorWord(at, first)
			at += 4
		}
		p.xorWord(at, (index-first)&0xff)
		at++
	}
}

// foldFuncTab turns each row of the function table into its difference from the row before, and clears the copy of
// the entry in each record.
func (p *Program) foldFuncTab() {
	p.foldRecordEntries()
	for i := p.funcCount; i > 1; i-- {
		row := p.funcTab + rowSize*(i-1)
		p.setWord(row, p.Word(row)-p.Word(row-rowSize))
		p.setWord(row+4, p.Word(row+4)-p.Word(row+4-rowSize))
	}
}

func (p *Program) unfoldFuncTab() {
	for i := uint32(1); i < p.funcCount; i++ {
		row := p.funcTab + rowSize*i
		p.setWord(row, p.Word(row)+p.Word(row-rowSize))
		p.setWord(row+4, p.Word(row+4)+p.Word(row+4-rowSize))
	}
	p.foldRecordEntries()
}

func (p *Program) foldRecordEntries() {
	for i := range p.funcCount {
		p.xorWord(p.Record(i), p.Entry(i)-p.Text)
	}
}
