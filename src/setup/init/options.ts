export interface InitOptions {
  paperclipUrl?: string;
  publicUrl?: string;
  company?: string;
  channel?: string;
  leads?: string[];
  po?: string;
  project?: string[];
  schedule?: string;
  force?: boolean;
}
