#include "cli/binary.hpp"

#include <fcntl.h>
#include <gelf.h>

#include <cstring>

namespace farside::cli {
namespace {

/// The names in the sections of one type. `name_of` gives an entry's offset among the strings, or 0 to leave it out.
template <class Entry, class NameOf>
Words names_in(Elf* elf, GElf_Word type, Entry* (*read)(Elf_Data*, int, Entry*), NameOf name_of) {
  Words names;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != type) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    Entry entry;
    for (int index = 0; read(data, index, &entry) != nullptr; ++index) {
      const char* name = elf_strptr(elf, header.sh_link, name_of(entry));
      if (name != nullptr && *name != '\0') names.emplace_back(name);
    }
  }
  return names;
}

}  // namespace

Binary::Binary(const Path& file) : descriptor_(open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
  elf_version(EV_CURRENT);
  if (descriptor_.valid()) elf_ = elf_begin(descriptor_.number(), ELF_C_READ_MMAP, nullptr);
}

Binary::~Binary() { elf_end(elf_); }

bool Binary::is_elf() const { return elf_kind(elf_) == ELF_K_ELF; }

bool Binary::is_damaged() const {
  std::size_t file_size = 0;
  elf_rawfile(elf_, &file_size);
  int index = 0;
  for (GElf_Phdr segment; gelf_getphdr(elf_, index, &segment) != nullptr; ++index) {
    if (segment.p_offset + segment.p_filesz > file_size) return true;
  }
  return is_elf() && index == 0;
}

std::optional<Path> Binary::loader() const {
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf_, index, &segment) != nullptr; ++index) {
    if (segment.p_type != PT_INTERP) continue;
    const Elf_Data* data =
        elf_getdata_rawchunk(elf_, static_cast<off_t>(segment.p_offset), segment.p_filesz, ELF_T_BYTE);
    if (data == nullptr) break;
    const auto* text = static_cast<const char*>(data->d_buf);
    return std::string(text, strnlen(text, data->d_size));
  }
  return std::nullopt;
}

Words Binary::needed() const {
  return names_in(elf_, SHT_DYNAMIC, gelf_getdyn,
                  [](const GElf_Dyn& entry) { return entry.d_tag == DT_NEEDED ? entry.d_un.d_val : 0; });
}

Words Binary::imports() const {
  return names_in(elf_, SHT_DYNSYM, gelf_getsym,
                  [](const GElf_Sym& symbol) { return symbol.st_shndx == SHN_UNDEF ? symbol.st_name : 0; });
}

}  // namespace farside::cli
