#include "user/reader/elf_file.h"

#include "user/x86/machine.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

ElfFile *elf_file_open(int handle, const char *path)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", handle);
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->path = g_strdup(path);
    file->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    file->fd = open(link, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) || header.e_machine != MACHINE_ELF ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return NULL;
    file->image = (const uint8_t *)elf_rawfile(file->elf, &file->size);
    GElf_Phdr segment;
    for (int at = 0; at < header.e_phnum && gelf_getphdr(file->elf, at, &segment); at++)
        if (segment.p_offset <= file->size && segment.p_filesz <= file->size - segment.p_offset)
            g_array_append_val(file->segments, segment);
    return file->image ? g_steal_pointer(&file) : NULL;
}

void elf_file_close(ElfFile *file)
{
    g_clear_pointer(&file->imports, g_hash_table_unref);
    g_clear_pointer(&file->functions, g_array_unref);
    g_array_unref(file->segments);
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    g_free(file->path);
    g_free(file);
}

void elf_drop_pages(Elf *elf)
{
    size_t size = 0;
    char *image = elf_rawfile(elf, &size);
    if (image && GPOINTER_TO_SIZE(image) % (size_t)getpagesize() == 0)
        madvise(image, size, MADV_DONTNEED);
}

static const GElf_Phdr *next_segment(const ElfFile *file, guint *at, uint32_t type, uint32_t flags)
{
    while (*at < file->segments->len) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, (*at)++);
        if (segment->p_type == type && (segment->p_flags & flags) == flags)
            return segment;
    }
    return NULL;
}

const GElf_Phdr *elf_file_segment(const ElfFile *file, uint32_t type, uint32_t flags)
{
    guint at = 0;
    return next_segment(file, &at, type, flags);
}

uint64_t elf_file_address(const ElfFile *file, uint64_t offset)
{
    guint at = 0;
    for (const GElf_Phdr *code; (code = next_segment(file, &at, PT_LOAD, PF_X));)
        if (offset - code->p_offset < code->p_filesz)
            return offset - code->p_offset + code->p_vaddr;
    return 0;
}

uint64_t elf_file_offset(const ElfFile *file, uint64_t address)
{
    guint at = 0;
    for (const GElf_Phdr *code; (code = next_segment(file, &at, PT_LOAD, PF_X));)
        if (address - code->p_vaddr < code->p_filesz)
            return address - code->p_vaddr + code->p_offset;
    return 0;
}

const uint8_t *elf_file_bytes(const ElfFile *file, uint64_t address, uint64_t size)
{
    guint at = 0;
    for (const GElf_Phdr *segment; (segment = next_segment(file, &at, PT_LOAD, 0));) {
        uint64_t inside = address - segment->p_vaddr;
        if (inside < segment->p_filesz && size <= segment->p_filesz - inside)
            return file->image + segment->p_offset + inside;
    }
    return NULL;
}

Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header)
{
    size_t names = 0;
    elf_getshdrstrndx(file->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) &&
            g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

/* The next section of `type` after `*section`, as its data. */
static Elf_Data *next_data(const ElfFile *file, Elf_Scn **section, uint32_t type, GElf_Shdr *header)
{
    while ((*section = elf_nextscn(file->elf, *section)))
        if (gelf_getshdr(*section, header) && header->sh_type == type)
            return elf_getdata(*section, NULL);
    return NULL;
}

static bool find_dynamic(const ElfFile *file, int64_t tag, GElf_Dyn *entry, GElf_Shdr *header)
{
    Elf_Scn *section = NULL;
    Elf_Data *data = next_data(file, &section, SHT_DYNAMIC, header);
    for (int at = 0; gelf_getdyn(data, at, entry); at++)
        if (entry->d_tag == tag)
            return true;
    return false;
}

const char *elf_file_soname(const ElfFile *file)
{
    GElf_Dyn entry;
    GElf_Shdr header;
    return find_dynamic(file, DT_SONAME, &entry, &header)
               ? elf_strptr(file->elf, header.sh_link, entry.d_un.d_val)
               : NULL;
}

bool elf_file_is_program(const ElfFile *file)
{
    GElf_Dyn entry;
    GElf_Shdr header;
    return elf64_getehdr(file->elf)->e_type == ET_EXEC ||
           (find_dynamic(file, DT_FLAGS_1, &entry, &header) && entry.d_un.d_val & DF_1_PIE);
}

void elf_file_visit_symbols(const ElfFile *file, uint32_t section_type, SymbolVisitor *visit,
                            void *data)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    Elf_Data *symbols = next_data(file, &section, section_type, &header);
    GElf_Sym symbol;
    for (int at = 0; gelf_getsym(symbols, at, &symbol); at++) {
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        if (name)
            visit(name, &symbol, data);
    }
}

static void index_imports(ElfFile *file, Elf_Data *relocations, size_t symbol_section)
{
    Elf_Scn *section = elf_getscn(file->elf, symbol_section);
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Shdr header;
    GElf_Rela relocation;
    GElf_Sym symbol;
    if (!gelf_getshdr(section, &header))
        return;
    for (int at = 0; gelf_getrela(relocations, at, &relocation); at++) {
        if (!machine_relocation_is_import(GELF_R_TYPE(relocation.r_info)) ||
            !gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            continue;
        Import import = {elf_strptr(file->elf, header.sh_link, symbol.st_name),
                         symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value};
        if (import.name)
            g_hash_table_insert(file->imports, GSIZE_TO_POINTER(relocation.r_offset),
                                g_memdup2(&import, sizeof import));
    }
}

const Import *elf_file_import(ElfFile *file, uint64_t address)
{
    if (!file->imports) {
        file->imports = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        Elf_Scn *section = NULL;
        GElf_Shdr header;
        for (Elf_Data *data; (data = next_data(file, &section, SHT_RELA, &header));)
            index_imports(file, data, header.sh_link);
    }
    return g_hash_table_lookup(file->imports, GSIZE_TO_POINTER(address));
}
