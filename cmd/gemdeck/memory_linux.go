package main

import (
	"debug/elf"
	"syscall"
)

// unmapExecutable drops this process's hold on the code and constants that it has
// touched so far. Package initialisers lie all over the binary, and the kernel maps
// each one's neighbours too. What is needed again comes back from the page cache.
func unmapExecutable() {
	self, err := elf.Open("/proc/self/exe")
	if err != nil {
		return
	}
	defer self.Close()
	if self.Type != elf.ET_EXEC { // any other kind is not at the addresses that it names
		return
	}
	for _, segment := range self.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 {
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, uintptr(segment.Vaddr), uintptr(segment.Memsz), syscall.MADV_DONTNEED) // only advice
		}
	}
}
