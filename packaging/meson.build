# What `meson install` puts beside the binary. deb/build makes a package of the same files.
data = get_option('datadir')
documents = data / 'doc/millrace'
values = {
  'version': meson.project_version(),
  'bindir': get_option('prefix') / get_option('bindir'),
  'docdir': get_option('prefix') / documents,
}

configure_file(input: 'millrace.1.in', output: 'millrace.1', configuration: values,
  install_dir: get_option('mandir') / 'man1')
configure_file(input: 'millrace@.service.in', output: 'millrace@.service', configuration: values,
  install_dir: 'lib/systemd/system')
install_data('completion.bash', rename: 'millrace', install_dir: data / 'bash-completion/completions')
install_data('completion.zsh', rename: '_millrace', install_dir: data / 'zsh/site-functions')

# Laid out as in the repository, so that the pages' links hold.
root = meson.project_source_root()
install_data(root / 'README.md', root / 'CONTRIBUTING.md', root / 'LICENSE', install_dir: documents)
install_subdir(root / 'docs', install_dir: documents)
install_subdir(root / 'sql-examples', install_dir: documents)
